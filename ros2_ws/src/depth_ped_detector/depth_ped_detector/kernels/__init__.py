"""The compiler's settings, vector types, and the inner loops that use them."""
