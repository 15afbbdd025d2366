# The image table of the BiR paper.
tables: {images: 4}
