"""Random questions of every kind, each held to an answer that is worked out here.

    python -m tests.random_programs 50000 --seed 1

A generator makes a program's text and, side by side with it, plain Python functions that mean the
same. So the expected answer needs no parser, and shares nothing with exactprob. Each question then
goes in by one of the routes in `routes.py`. Only `switches.py` knows the package's internals.
"""
