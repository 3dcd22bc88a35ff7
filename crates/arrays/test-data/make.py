"""Writes this folder's files with NumPy and Pillow, so that the tests read what others wrote."""

import numpy as np
from PIL import Image

grid = np.arange(6, dtype=np.float32).reshape(2, 3)
np.save("grid.npy", grid)
np.save("fortran.npy", np.asfortranarray(grid))
np.save("big-endian.npy", grid.astype(">f4"))
np.save("doubles.npy", grid.astype(np.float64))
np.save("padded.npy", np.arange(8, dtype=np.float32).reshape(2, 4))
np.save("complex.npy", grid.astype(np.complex64))

body = ([1, 2, 3], 4, [5, 6])
fields = {"names": ["position", "kind", "ids"], "formats": ["3f4", "u1", "2i2"]}
np.save("packed.npy", np.array([body], dtype=np.dtype(fields)))
np.save("aligned.npy", np.array([body], dtype=np.dtype({**fields, "offsets": [0, 16, 18], "itemsize": 32})))

colour = Image.fromarray(np.array([[[255, 0, 51], [0, 102, 0]]], dtype=np.uint8))
colour.save("colour.png")
colour.quantize(2).save("palette.png")
Image.fromarray(np.array([[0, 13107]], dtype=np.uint16)).save("deep.png")

np.save("shuffled.npy", np.array([([5, 6], 9, 4, [1, 2, 3])], dtype=[("ids", "2i2"), ("spare", "f8"), ("kind", "u1"), ("position", "3f4")]))
np.save("y-then-x.npy", np.array([(1, 2)], dtype=[("y", "f4"), ("x", "f4")]))
np.save("wave.npy", np.array([1 + 2j, 3 + 4j], dtype=">c16"))
np.save("one-wave.npy", np.array([1 + 2j], dtype="c8"))
