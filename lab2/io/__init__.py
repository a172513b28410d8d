"""Read pictures and MATLAB files, and the bundled samples."""
