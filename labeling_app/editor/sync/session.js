/** One person's link to one project. It outlives the editor, so sending goes on while they look at another page. */
/** @import {MountData, Task} from "../types.js" */
import { Images } from "../view/images.js";
import { Api } from "./api.js";
import { Grids } from "./grids.js";
import { Saver } from "./saver.js";
import { Store, randomId } from "./store.js";

const ARRIVAL = "arrival";

/** @type {Map<string, Session>} */
const sessions = new Map();

export class Session {
  /** @param {MountData} data */
  static for({ base, project, user }) {
    const owner = `${project}/${user.id}`;
    if (!sessions.has(owner)) sessions.set(owner, new Session(base, project, user.id));
    return sessions.get(owner);
  }

  /** @param {string} base @param {string} project @param {number} user */
  constructor(base, project, user) {
    const owner = `${project}/${user}`;
    this.everyone = new Store(localStorage, project);
    this.api = new Api(base, user);
    this.images = new Images(base);
    this.grids = new Grids(base);
    this.store = new Store(localStorage, `${owner}/work`);
    this.preferences = new Store(localStorage, `${owner}/preferences`);
    /** What outlasts only a reload. It takes no room from unsent work. */
    this.tab = new Store(sessionStorage, owner);
    this.saver = new Saver(this.api, this.store);
    this.outbox = this.saver.outbox;
    this.drafts = this.saver.drafts;
    /** The first try at sending what an earlier page left. */
    this.caughtUp = this.saver.sendNow();

    addEventListener("online", () => this.saver.sendNow());
    addEventListener("storage", ({ key }) => {
      this.saver.changed();
      if (key === this.everyone.prefix + ARRIVAL) this.api.checkIn();
    });
    document.addEventListener("visibilitychange", () => this.saver.sendNow());
    addEventListener("beforeunload", (event) => {
      if (this.store.volatile) event.preventDefault();
    });
  }

  /** Loads what a task needs before it is shown. @param {Task} task */
  async prepare(task) {
    const [bitmap] = await Promise.all([task.bitmap ?? this.images.load(task.image), this.grids.load(task)]);
    task.bitmap = bitmap;
  }

  /** Makes this browser's other tabs ask at once who is signed in. */
  announce() {
    this.everyone.set(ARRIVAL, randomId());
  }
}
