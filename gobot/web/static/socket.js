// A Socket.IO 5 client over Engine.IO 4, as far as the page needs one: WebSocket only, the main namespace, text events.

import { get } from "./api.js";

const [OPEN, CLOSE, PING, PONG, MESSAGE] = "01234";
const [CONNECT, DISCONNECT, EVENT, , CONNECT_ERROR] = "01234";
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 4000;

export class Socket {
  #wire;
  #joined = false;
  #silence;
  #patienceMs = 10000;
  #retryMs = FIRST_RETRY_MS;
  #onLink;
  #feed = { request: { feed: "none" }, handlers: {}, serial: 0 };

  /** `onLink(up)` hears of each connection and each loss. */
  constructor(onLink) {
    this.#onLink = onLink;
    this.#open();
  }

  /** Asks for one feed in place of the last, now and after each reconnection. `handlers.start` is told each time. */
  follow(request = { feed: "none" }, handlers = {}) {
    this.#feed = { request, handlers, serial: this.#feed.serial + 1 };
    if (this.#joined) this.#ask();
  }

  #ask() {
    const { request, handlers, serial } = this.#feed;
    handlers.start?.();
    this.#wire.send(MESSAGE + EVENT + JSON.stringify(["follow", { ...request, serial }]));
  }

  #open() {
    const address = new URL("socket.io/?EIO=4&transport=websocket", document.baseURI);
    address.protocol = address.protocol.replace("http", "ws");
    this.#wire = new WebSocket(address);
    this.#wire.onmessage = ({ data }) => this.#receive(data[0], data.slice(1));
    this.#wire.onclose = () => this.#drop();
    this.#expectPing();
  }

  #receive(kind, body) {
    if (kind === OPEN) {
      const { pingInterval, pingTimeout } = JSON.parse(body);
      this.#patienceMs = pingInterval + pingTimeout;
      this.#expectPing();
      this.#wire.send(MESSAGE + CONNECT);
    } else if (kind === PING) {
      this.#expectPing();
      this.#wire.send(PONG);
    } else if (kind === MESSAGE) this.#receiveMessage(body[0], body.slice(1));
    else if (kind === CLOSE) this.#drop();
  }

  #receiveMessage(kind, body) {
    if (kind === CONNECT) {
      this.#joined = true;
      this.#retryMs = FIRST_RETRY_MS;
      this.#onLink(true);
      this.#ask();
    } else if (kind === EVENT) {
      const [name, data, serial] = JSON.parse(body);
      // What the last feed sent may still be on its way.
      if (serial === this.#feed.serial) this.#feed.handlers[name]?.(data);
    } else if (kind === DISCONNECT || kind === CONNECT_ERROR) this.#drop();
  }

  #expectPing() {
    clearTimeout(this.#silence);
    this.#silence = setTimeout(() => this.#drop(), this.#patienceMs);
  }

  #drop() {
    clearTimeout(this.#silence);
    this.#wire.onmessage = this.#wire.onclose = null;
    this.#wire.close();
    this.#joined = false;
    this.#onLink(false);
    this.#retry();
  }

  /** A WebSocket hides why it failed, so a plain request goes first: it leads to the sign-in form if that is why. */
  #retry() {
    setTimeout(
      () =>
        get("api/options").then(
          () => this.#open(),
          () => this.#retry(),
        ),
      this.#retryMs,
    );
    this.#retryMs = Math.min(2 * this.#retryMs, LONGEST_RETRY_MS);
  }
}
