from exactprob.cli import run

run()
