"""`python interpreter.py PAGE` runs the page's Python blocks as one session."""
import doctest
import sys
from pathlib import Path

from blocks import blocks_of

session = {"__name__": "__main__"}
parser = doctest.DocTestParser()
runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
for block in blocks_of(Path(sys.argv[1])):
    if block.language == "python" and not block.mark:
        exec(compile("\n" * block.line + block.text, str(block.page), "exec"), session)
    elif block.language == "pycon" and not block.mark:
        test = parser.get_doctest(block.text, session, block.place, str(block.page), block.line)
        runner.run(test, clear_globs=False)
        session.update(test.globs)
sys.exit(runner.failures > 0)
