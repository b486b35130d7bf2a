/* What must hold whenever a transaction has ended. Spin's report names the property that failed. */

hidden byte neverTwice, nothingLost, copiesInOrder, lettersInOrder;
hidden byte countsRight, repeatsRight, noNeedlessAbort, commitIsTrue;

#define require(property, condition) property = (condition); assert(property)

/* Something happened that excuses an abort: a timeout, a race, or a takeover that was cut short
 * in step 3. */
bool forced;

hidden byte delivered; /* the source records that have had a committed copy or letter */
hidden byte seenCopies, seenLetters, seenAborted, seenErased, abortedBelowMarks;
hidden byte rec, disorder;

inline checkProperties() {
	delivered = 0;
	seenCopies = 0;
	seenLetters = 0;
	seenAborted = 0;
	seenErased = 0;
	abortedBelowMarks = 0;
	disorder = 0;
	for (j : 0 .. OUTPUTS - 1) {
		rec = 0;
		for (i : 0 .. output[j].length - 1) {
			if
			:: output[j].fate[i] == Committed || output[j].fate[i] == Compacted ->
				disorder = disorder | ((output[j].record[i] < rec) << j);
				rec = output[j].record[i];
				require(neverTwice, !has(delivered, rec));
				put(delivered, rec);
				seenCopies = seenCopies + (j != LETTERS && rec < committed.position);
				seenLetters = seenLetters + (j == LETTERS && rec < committed.position)
			:: output[j].fate[i] == Aborted || output[j].fate[i] == Erased ->
				seenAborted++;
				seenErased = seenErased + (output[j].fate[i] == Erased);
				abortedBelowMarks = abortedBelowMarks + (i < committed.mark[j] || committed.position == RECORDS)
			:: else
			fi
		}
	}

	/* For read_committed. */
	require(nothingLost, (below(committed.position) & ~delivered) == 0);
	require(copiesInOrder, (disorder & below(LETTERS)) == 0);
	require(countsRight, committed.copies == seenCopies && committed.letters == seenLetters);

	/* A record whose copy was aborted may fail on the rerun, after a later letter was committed. */
	require(lettersInOrder, !has(disorder, LETTERS) || seenAborted > 0);

	/* For read_uncommitted, which sees the aborted records too. Those that the log cleaner erased
	 * before a takeover read them cannot be counted. */
	require(noNeedlessAbort, seenAborted == 0 || forced || ABORTS_EXPECTED);
	require(repeatsRight, committed.repeats <= abortedBelowMarks && committed.repeats + seenErased >= abortedBelowMarks)
}
