/* An ordinary program, which knows nothing of mathkern: doubles in, and columns of doubles out. */
#define _GNU_SOURCE
#include <math.h>
#include <stdio.h>

enum { N = 1001 };
static double x[N], y[N];
static float xf[N], yf[N];

#define COLUMNS(in_double, in_float) \
    for (int i = 0; i < N; i++) y[i] = in_double; \
    fwrite(y, sizeof *y, N, stdout); \
    for (int i = 0; i < N; i++) yf[i] = in_float; \
    for (int i = 0; i < N; i++) y[i] = yf[i]; \
    fwrite(y, sizeof *y, N, stdout)

int main(void) {
    if (fread(x, sizeof *x, N, stdin) != N) return 1;
    for (int i = 0; i < N; i++) xf[i] = x[i];
    COLUMNS(exp(x[i]), expf(xf[i]));
    COLUMNS(log(x[i]), logf(xf[i]));
    COLUMNS(sin(x[i]), sinf(xf[i]));
    COLUMNS(tanh(x[i]), tanhf(xf[i]));
    COLUMNS(pow(x[i], x[i]), powf(xf[i], xf[i]));
    return 0;
}
