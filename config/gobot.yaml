# A bot on OGS. Run it with:  GOBOT_OGS_API_KEY=... gobot serve -c gobot.yaml
# Only ogs.username is needed; the other values shown are the defaults. docs/configuration.md has every key.

agent:
  kind: cnn-mcts        # random, minimax, mcts, policy, cnn-mcts or gtp
  model: builtin        # or a name from `gobot models list`, a KataGo .bin.gz, or a folder from `gobot train`
  device: auto          # auto, cpu or gpu
  precision: auto
  visits: null          # the most for one move
# agent: {kind: gtp, command: [gnugo, --mode, gtp]}

time:
  lag_seconds: 0.5      # allowed for the network on every move
  max_move_seconds: 30

ogs:
  server: https://online-go.com
  username: mybot
  # api_key_file: ogs.key
  min_move_seconds: 1
  accept:
    board_sizes: [9, 13, 19]   # or all
    ranks: [30k, 9p]
    time_systems: [fischer, byoyomi, simple, canadian, absolute]
    max_games: {blitz: 3, rapid: 3, live: 3, correspondence: 500}
    max_games_per_player: 1
