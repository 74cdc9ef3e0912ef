"""What every stage needs: parameters, errors, progress, randomness, arrays and kernels."""
