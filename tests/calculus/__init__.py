"""Random questions on continuous and endless variables, held to scipy and to direct sums."""
