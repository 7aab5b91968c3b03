/** One person's link to one project. It outlives the editor, so sending goes on while they look at another page. */
/** @import {MountData} from "../types.js" */
import { Images } from "../view/images.js";
import { Api } from "./api.js";
import { Saver } from "./saver.js";
import { Store } from "./store.js";

/** @type {Map<string, Session>} */
const sessions = new Map();

export class Session {
  /** @param {MountData} data */
  static for({ base, project, user }) {
    const owner = `${project}/${user.id}`;
    if (!sessions.has(owner)) sessions.set(owner, new Session(base, owner, user.id));
    return sessions.get(owner);
  }

  /** @param {string} base @param {string} owner @param {number} user */
  constructor(base, owner, user) {
    this.api = new Api(base, user);
    this.images = new Images(base);
    this.store = new Store(localStorage, `${owner}/work`);
    this.preferences = new Store(localStorage, `${owner}/preferences`);
    this.saver = new Saver(this.api, this.store);
    this.outbox = this.saver.outbox;
    this.drafts = this.saver.drafts;
    /** The first try at sending what an earlier page left. */
    this.caughtUp = this.saver.sendNow();

    addEventListener("online", () => this.saver.sendNow());
    addEventListener("storage", () => this.saver.changed());
    document.addEventListener("visibilitychange", () => this.saver.sendNow());
    addEventListener("beforeunload", (event) => {
      if (this.store.volatile) event.preventDefault();
    });
  }
}
