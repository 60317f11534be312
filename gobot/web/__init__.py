"""The page on which people play the bot, watch it and review games."""
