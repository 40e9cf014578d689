"""Making other libraries run mathkern's kernels."""
