"""The languages that can be normalised, by grammar."""

from warehouse.verify.normal.dialects.c import CPP, C
from warehouse.verify.normal.dialects.go import GO
from warehouse.verify.normal.dialects.java import JAVA
from warehouse.verify.normal.dialects.python import PYTHON
from warehouse.verify.normal.dialects.rust import RUST
from warehouse.verify.normal.dialects.script import SCRIPT

DIALECTS = {
    "python": PYTHON,
    "javascript": SCRIPT,
    "typescript": SCRIPT,
    "tsx": SCRIPT,
    "go": GO,
    "java": JAVA,
    "c": C,
    "cpp": CPP,
    "rust": RUST,
}
