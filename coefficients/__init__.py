"""Generated numbers, one file for each family. They are installed as `mathkern.coefficients`."""
