# A bot on a machine that has other work to do, and is not always on.
# GOBOT_OGS_API_KEY=... gobot serve -c laptop.yaml      Ctrl-C finishes the games under way, then stops.

agent:
  threads: 2            # leaves the other cores to you
  visits: 400           # and lets the fan rest between moves

time:
  lag_seconds: 1.5      # for Wi-Fi

ogs:
  username: mybot
  accept:
    ranked: false
    least_move_seconds: 5
    # A correspondence game would run out of time while the lid is shut.
    max_games: {blitz: 0, rapid: 1, live: 2, correspondence: 0}
    daily_games_per_player: 5
