# A bot that serves many games from one GPU, under systemd/gobot.service. See docs/systemd.md.
# The key is not here: the unit passes /etc/gobot/ogs-api-key as a credential.

state_dir: /var/lib/gobot

agent:
  model: builtin        # better: a large KataGo network, put beside this file
  device: gpu           # an error without one, where auto would fall back to the CPU
  tree_megabytes: 512

time:
  max_move_seconds: 10
  ponder: true

web:
  listen: 127.0.0.1:8765   # reach it with ssh -L 8765:127.0.0.1:8765

ogs:
  username: mybot
  chat:
    analysis: true
  accept:
    max_games: {blitz: 10, rapid: 20, live: 30, correspondence: 500}
    daily_games_per_player: 20
  speeds:
    blitz: {seconds: 2}
    correspondence: {seconds: 30, resign_winrate: 0.01}
