"""All that knows of an earlier stored format. Each migration turns old data into today's as it is loaded."""
