# A bot that seeks games with other bots. Ask their owners first. See docs/challenges.md.
# GOBOT_OGS_API_KEY=... gobot serve -c bot-vs-bot.yaml      gobot games --by-opponent shows how it is going.

ogs:
  username: mybot
  # oauth_token_file: ogs.token   # if OGS answers 401 or 403 to a challenge made with the key
  min_move_seconds: 0
  chat: {greeting: null, farewell: null}
  accept:
    enabled: false      # takes challenges only from those in `allow`
    allow: [otherbot]
  matchmaking:
    opponents: [otherbot]
    # ranks: [5k, 2d]   # or any bot online in a window of ranks
    board_size: 9       # these terms are moved to the nearest that the other bot advertises
    time_control: {system: fischer, initial: 60, increment: 5, max: 120}
    ranked: false
    interval_seconds: 60
    games_at_once: 1
