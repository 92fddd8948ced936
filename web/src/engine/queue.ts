/** The sentences of one job that no worker has taken yet. Sizes are in characters. */
export class Queue {
  /** Last first, so that taking the next one is cheap. */
  private readonly waiting: string[] = [];
  size = 0;

  constructor(sentences: string[]) {
    this.putBack(sentences);
  }

  /** At least one sentence, and more while they fit in `size`. */
  take(size: number): string[] {
    const batch: string[] = [];
    let room = size;
    for (let next = this.waiting.at(-1); next !== undefined; next = this.waiting.at(-1)) {
      room -= next.length;
      if (room < 0 && batch.length > 0) break;
      batch.push(next);
      this.waiting.pop();
      this.size -= next.length;
    }
    return batch;
  }

  putBack(batch: string[]): void {
    for (const sentence of [...batch].reverse()) {
      this.waiting.push(sentence);
      this.size += sentence.length;
    }
  }

  copy(): Queue {
    return new Queue([...this.waiting].reverse());
  }
}
