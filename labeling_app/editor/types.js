/**
 * The shapes that the editor shares with the server.
 *
 * @typedef {number[]} Runs `[value, length, value, length, ...]`, row by row.
 * @typedef {{x: number, y: number}} Point
 * @typedef {{left: number, top: number, right: number, bottom: number}} Box Right and bottom are excluded.
 * @typedef {{width: number, height: number}} Size
 * @typedef {"vote" | "mask" | "correction"} Stage
 * @typedef {"offline" | "too_many" | "unavailable" | "signed_out" | "wrong_user"} Trouble Why nothing is sent for now.
 * @typedef {{value: number, key: string, name: string, definition: string, colour: number[]}} DebrisClass
 * @typedef {{revisions: string[], vote: boolean | null}} Seen One's own answers on a tile, oldest first.
 *
 * @typedef {object} Progress
 * @property {number} round
 * @property {number} votes
 * @property {number} masks
 * @property {number} to_vote
 * @property {number} to_paint
 * @property {number} sent_back
 * @property {boolean} left_out
 *
 * @typedef {object} Tile What is needed to show a tile.
 * @property {number} width
 * @property {number} height
 * @property {string} image
 * @property {number | null} [meters_per_pixel]
 * @property {{image: string, flight: string, date: string | null} | null} [before] Its ground before the storm.
 * @property {{dx: number, dy: number, image: string, before?: string | null}[]} [neighbours]
 *
 * @typedef {object} Assignment What one person is asked to do with a tile.
 * @property {number} tile
 * @property {string} name
 * @property {Stage} stage
 * @property {string | null} ticket The server's proof that it handed this out. It goes back with the work.
 * @property {Seen | null} based_on It goes back too.
 * @property {boolean | null} [positive]
 * @property {boolean} flagged By this person.
 * @property {Runs} [blank]
 * @property {string} [click_grid] Its address.
 * @property {{id: number, runs: Runs} | null} [prelabel]
 * @property {string | null} [why_blank] Why there is no pre-label.
 * @property {Runs | null} [answer]
 * @property {{runs: Runs, seconds: number, based_on: Seen | null} | null} [draft]
 * @property {number} [draft_version]
 * @property {string | null} [comment]
 * @property {Runs | null} [practice] The lead's mask, if this is a practice tile.
 * @property {boolean} [reopened] Added here: the person asked for it, or must answer a question about it.
 * @property {ImageBitmap} [bitmap] Added here once the image has loaded.
 *
 * @typedef {Tile & Assignment} Task
 *
 * @typedef {object} MountData
 * @property {string} base
 * @property {string} project
 * @property {{id: number, name: string, lead: boolean}} user
 * @property {"label" | "review"} mode
 * @property {boolean} [newcomer] They have never answered a tile.
 * @property {object} [choices] For the desk's filters.
 * @property {Record<string, string>} [query] The filters that it opens with.
 * @property {DebrisClass[]} classes
 */
export {};
