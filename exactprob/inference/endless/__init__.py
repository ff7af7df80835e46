"""Questions about variables whose values cannot be listed.

The finite engine runs once, with a stand-in symbol for each such variable. What comes back is a
few outcomes, each with a weight and a condition on the stand-ins. The calculus then sums and
integrates those, after any structure that saves work has been used: normals, sums, and ranks.
"""
