"""Small programs that must give the same results under Lanewise and under Quadrants."""
