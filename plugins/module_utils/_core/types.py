"""Names for the shapes that cross between controller and host."""

from __future__ import annotations

from typing import Any, Dict

Json = Dict[str, Any]
