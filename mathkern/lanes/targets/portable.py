"""No processor in particular: one lane, and each primitive in its portable spelling."""

from mathkern.lanes.target import Target


class Portable(Target):
    vector_bits = 0

    @property
    def converts_float16(self) -> bool:
        return False


PORTABLE = Portable("", "", "", is_in_process=False)
