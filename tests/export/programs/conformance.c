/* What C and POSIX ask of these functions beside their values. It prints each check that fails. */
#define _GNU_SOURCE
#include <complex.h>
#include <errno.h>
#include <fenv.h>
#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#ifndef CMPLX /* glibc defines it for GCC alone */
#define CMPLX(x, y) __builtin_complex((double)(x), (double)(y))
#define CMPLXF(x, y) __builtin_complex((float)(x), (float)(y))
#endif

#define ERRORS (FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW)
#define CHECK(fact) if (!(fact)) printf("line %d, mode %#x: %s\n", __LINE__, fegetround(), #fact)
#define GIVES(call, value, number, flags) do { \
    errno = 0; \
    feclearexcept(FE_ALL_EXCEPT); \
    double result = call; \
    CHECK(errno == (number) && fetestexcept(ERRORS) == (flags)); \
    CHECK(isnan(value) ? isnan(result) : result == (value) && !signbit(result) == !signbit(value)); \
} while (0)
#define FINE(call, value) GIVES(call, value, 0, 0)
#define DOMAIN(call) GIVES(call, NAN, EDOM, FE_INVALID)
#define POLE(call, value) GIVES(call, value, ERANGE, FE_DIVBYZERO)
#define OVERFLOWS(call, value) GIVES(call, value, ERANGE, FE_OVERFLOW)
#define UNDERFLOWS(call, value) GIVES(call, value, ERANGE, FE_UNDERFLOW)

static void errors(void) {
    FINE(exp(1), M_E); FINE(exp(-INFINITY), 0.0); FINE(exp(NAN), NAN); FINE(expf(0), 1.0);
    OVERFLOWS(exp(710), INFINITY); OVERFLOWS(expf(89), INFINITY); UNDERFLOWS(exp(-746), 0.0);
    GIVES(exp(-745), 0x1p-1074, 0, FE_UNDERFLOW);
    DOMAIN(log(-1)); POLE(log(0), -INFINITY); POLE(logf(-0.0f), -INFINITY); FINE(log(1), 0.0);
    FINE(log2f(8), 3.0);
    DOMAIN(sin(INFINITY)); FINE(sin(-0.0), -0.0);
    DOMAIN(pow(-2, 0.5)); POLE(pow(-0.0, -1), -INFINITY); OVERFLOWS(pow(-10, 401), -INFINITY);
    UNDERFLOWS(powf(10, -50), 0.0); FINE(pow(NAN, 0), 1.0); FINE(pow(-2, 3), -8.0);
    POLE(lgamma(-2), INFINITY); FINE(lgamma(1), 0.0);
    FINE(cabs(CMPLX(3, 4)), 5.0); FINE(cabsf(CMPLXF(3, 4)), 5.0); FINE(carg(CMPLX(-1, 0)), M_PI);
    FINE(cargf(CMPLXF(0, -1)), (float)-M_PI_2);
    FINE(cimag(csqrt(CMPLX(-4, -0.0))), -2.0); FINE(crealf(csqrtf(CMPLXF(3, 4))), 2.0);
    FINE(cimagf(csqrtf(CMPLXF(3, 4))), 1.0);
    FINE(jn(0, 0), 1.0); FINE(jnf(3, 0), 0.0); FINE(jn(2, INFINITY), 0.0); FINE(jn(2, NAN), NAN);
    UNDERFLOWS(jn(INT_MAX, 1), 0.0); FINE(yn(2, INFINITY), 0.0);
    DOMAIN(yn(2, -1)); POLE(yn(2, 0), -INFINITY); POLE(yn(-1, 0), INFINITY);
    OVERFLOWS(yn(200, 1), -INFINITY);
    CHECK(jn(-3, 2) == -jn(3, 2) && jn(3, -2) == -jn(3, 2) && fabs(jn(3, 2) - 0.128943249) < 1e-9);
}

static void signs(void) {
    static const double x[] = {2, 0.0, -0.0, -0x1p-1074, -0.5, -1.5, -2.5, -3, -0x1p51 - 0.5, -1e300};
    static const int expected[] = {1, 1, -1, -1, -1, 1, -1, 1, -1, 1};
    for (int i = 0; i < 10; i++) {
        int sign = signgam = 0;
        double value = lgamma_r(x[i], &sign);
        CHECK(sign == expected[i] && signgam == 0);
        CHECK(lgamma(x[i]) == value && signgam == expected[i]);
    }
    int sign;
    CHECK(lgammaf_r(-2.5f, &sign) == lgammaf(-2.5f) && sign == -1 && signgam == -1);
    CHECK(lgammal(-1.5L) > 0 && signgam == 1); /* the system's, which shares the variable */
}

static void others(void) {
    double s, c;
    float sf, cf;
    sincos(1e22, &s, &c), sincosf(2, &sf, &cf);
    CHECK(s == sin(1e22) && c == cos(1e22) && sf == sinf(2) && cf == cosf(2));
    errno = EINTR, feraiseexcept(FE_OVERFLOW);
    exp(1), sin(1e300);
    CHECK(errno == EINTR && fetestexcept(FE_OVERFLOW));
}

/* GCC seldom calls these itself. */
static void vectors(void) {
    typedef double Two __attribute__((vector_size(16)));
#ifdef __x86_64__
    typedef long Places __attribute__((vector_size(16)));
    typedef float Four __attribute__((vector_size(16)));
    void _ZGVbN2vvv_sincos(Two, Places, Places);
    void _ZGVbN4vvv_sincosf(Four, Places, Places, Places, Places);
#define AT(array, i) (Places){(long)&array[i], (long)&array[i + 1]}
    double s[2], c[2];
    float sf[4], cf[4];
    _ZGVbN2vvv_sincos((Two){1, 2}, AT(s, 0), AT(c, 0));
    _ZGVbN4vvv_sincosf((Four){1, 2, 3, 4}, AT(sf, 0), AT(sf, 2), AT(cf, 0), AT(cf, 2));
    for (int i = 0; i < 2; i++) CHECK(s[i] == sin(i + 1) && c[i] == cos(i + 1));
    for (int i = 0; i < 4; i++) CHECK(sf[i] == sinf(i + 1) && cf[i] == cosf(i + 1));
#else
    typedef float Half __attribute__((vector_size(8)));
    __attribute__((aarch64_vector_pcs)) Two _ZGVnN2vv_pow(Two, Two);
    __attribute__((aarch64_vector_pcs)) Half _ZGVnN2v_expf(Half);
    for (int x = 3; x < 400; x += 40) { /* until they overflow */
        Two y = _ZGVnN2vv_pow((Two){1.5, x}, (Two){0.3, x});
        Half z = _ZGVnN2v_expf((Half){0.5f, x});
        CHECK(y[0] == pow(1.5, 0.3) && y[1] == pow(x, x) && z[0] == expf(0.5f) && z[1] == expf(x));
    }
#endif
}

static void *in_mode(void *mode) {
    fesetround(*(int *)mode);
    for (int i = 0; i < 20; i++) errors(), others(), vectors();
    CHECK(fegetround() == *(int *)mode);
    return NULL;
}

static void sprung(int number) { _exit(number != SIGFPE); }

int main(void) {
    int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    pthread_t threads[4];
    for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, in_mode, &modes[i]);
    for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
    signs();
    feclearexcept(FE_ALL_EXCEPT);
    if (feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW) < 0) return 0; /* Arm need not trap */
    exp(-INFINITY), sin(1e300), pow(0, 2), lgamma(-1e-310);
    puts("no trap so far");
    fflush(stdout);
    signal(SIGFPE, sprung);
    log(0);
    return 1;
}
