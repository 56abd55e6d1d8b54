"""Calls MODULE.FUNCTION with the arguments in JSON, and prints its seconds and its answer."""
import importlib
import json
import sys

if __name__ == "__main__":
    module, function = sys.argv[1].split(".")
    peer = importlib.import_module(f"tools.benchmark.peers.{module}")
    outcome = getattr(peer, function)(**json.loads(sys.argv[2]))
    if outcome is not None:  # Of several ranks, only the first has one.
        print(json.dumps(dict(zip(("seconds", "answer"), outcome))))
