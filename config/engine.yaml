# gobot as the bridge between OGS and another GTP engine. See docs/gtp2ogs.md.
# GOBOT_OGS_API_KEY=... gobot serve -c engine.yaml

agent:
  kind: gtp
  command: [gnugo, --mode, gtp, --level, "10"]   # it runs in this file's folder
  engines: 2            # processes, shared by all games
  timeout_seconds: 120  # silence for this long is a hang, and the engine is replaced

# A weak engine opens better, and ends games properly, with gobot's network beside it.
opening_agent:
  kind: policy
  moves: 8
ending_agent:
  kind: cnn-mcts
  visits: 100
  after: 0.5            # moves played for each point of the board
  resignations: 1       # it has already waited several turns when it first says so

ogs:
  username: mybot
  chat:
    engine: GNU Go, level 10
  accept:
    # An engine cannot be hurried below a second a move, so take no more than two can serve.
    least_move_seconds: 5
    max_games: {blitz: 0, rapid: 2, live: 4, correspondence: 100}
