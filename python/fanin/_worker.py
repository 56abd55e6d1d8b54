"""The script that a launcher starts on each rank. It finds modules where the launching process does."""
import os
import pickle
import sys

if __name__ == "__main__":
    with open(os.path.join(sys.argv[1], "job"), "rb") as file:
        sys.path[:] = [*pickle.load(file), os.path.dirname(os.path.dirname(os.path.abspath(__file__)))]
        from fanin._launch import work
        work(sys.argv[1], file)
