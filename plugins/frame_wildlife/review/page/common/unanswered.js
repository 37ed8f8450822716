/** A request got no answer, so what it asked for may or may not have been done. */
export class Unanswered extends Error {}
