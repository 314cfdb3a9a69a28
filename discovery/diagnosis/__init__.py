"""Why a job is not running, or would not: the checks, and the answers that are made of them."""
