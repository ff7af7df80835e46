"""The Python interface: what `import exactprob` gives."""
