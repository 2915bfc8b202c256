/**
 * A service with a set number of workers, and a first-in, first-out backlog in front of them. A request takes its
 * worker from 0.75 to 1.25 of `latency` ms, whether or not the caller still waits. Both fields may be changed.
 */
export class Service {
  #backlog = [];
  #busy = 0;
  #served = 0;

  constructor(workers, latency) {
    this.workers = workers;
    this.latency = latency;
  }

  request(answer) {
    this.#backlog.push(answer);
    this.#assign();
  }

  #assign() {
    for (; this.#busy < this.workers && this.#backlog.length > 0; this.#busy++) {
      const answer = this.#backlog.shift();
      // Multiples of an irrational number spread evenly, and are the same in every run.
      const share = 0.75 + ((this.#served++ * Math.SQRT2) % 1) / 2;
      setTimeout(() => {
        this.#busy--;
        this.#assign();
        answer();
      }, share * this.latency);
    }
  }
}
