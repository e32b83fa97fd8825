"""The only code that opens or stats a user's file: the sandbox, the walk, and the rules of what is visible."""
