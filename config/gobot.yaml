# A bot on OGS. Run it with:  GOBOT_OGS_API_KEY=... gobot serve -c gobot.yaml
# Set ogs.username. The other values shown are the defaults, and docs/configuration.md leads to every key.

state_dir: ~/.local/state/gobot   # the records; one daemon to a folder

agent:
  kind: cnn-mcts        # docs/agents.md has the others
  model: builtin        # or a name from `gobot models list`, a KataGo .bin.gz, or a folder from `gobot train`
  device: auto          # auto, cpu or gpu
  precision: auto
  visits: null          # the most for one move

time:
  lag_seconds: 0.5      # allowed for the network on every move
  max_move_seconds: 30
  ponder: false

web:
  enabled: true
  listen: 127.0.0.1:8765

ogs:
  server: https://online-go.com
  username: mybot
  # api_key_file: ogs.key
  min_move_seconds: 1
  max_pause_seconds: 300
  undo: unranked        # never, unranked or always
  chat:
    greeting: Hello! I am a bot. Have a good game.
    farewell: Thank you for playing.
    analysis: false     # the win rate and a variation, in the Malkovich log
  accept:
    board_sizes: [9, 13, 19]   # or square, or all
    ranks: [30k, 9p]
    time_systems: [fischer, byoyomi, simple, canadian, absolute]
    max_games: {blitz: 3, rapid: 3, live: 3, correspondence: 500}
    max_games_per_player: 1
    block: []           # names or ids
