// Drives the engine named by the arguments with Sabaki's GTP library, in the order that Sabaki does, and prints what it saw.
const {ControllerStateTracker} = require('@sabaki/gtp')

async function main() {
  const [path, ...args] = process.argv.slice(2)
  const tracker = ControllerStateTracker.fromController(path, args)
  const {controller} = tracker
  const seen = {errors: [], reports: []}
  const send = async (name, args = [], subscriber) => (await controller.sendCommand({name, args}, subscriber)).content
  controller.on('response-received', ({command, response}) => response.error && seen.errors.push(command.name))
  controller.start()

  const greeting = await Promise.all(['name', 'version', 'protocol_version', 'list_commands'].map(name => send(name)))
  Object.assign(seen, {name: greeting[0], version: greeting[1], commands: greeting[3].split('\n')})

  const play = move => ({name: 'play', args: move.split(' ')})
  const game = [{name: 'set_free_handicap', args: ['C3', 'G5']}, ...['W C5', 'B E4', 'W G3', 'B B6', 'W E2'].map(play)]
  for (const length of [6, 5, 1, 6]) {
    await tracker.sync({komi: 0, boardsize: [9, 7], history: game.slice(0, length)})
    const report = new Promise(resolve => send('kata-analyze', ['B', '5'], ({line}) => line.startsWith('info ') && resolve(line)))
    seen.reports.push(await report)
    await send('protocol_version')
  }
  await send('kata-genmove_analyze', ['W', '50'])
  seen.white = (await send('list_stones', ['W'])).split(' ')
  seen.history = tracker.state.history
  await controller.stop()
  console.log(JSON.stringify(seen))
}

main()
