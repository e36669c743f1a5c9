"""Read the sensors' series from a text, NumPy, MATLAB or WAV file."""
