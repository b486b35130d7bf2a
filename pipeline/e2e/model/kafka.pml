/* Kafka as one transactional id sees it: the coordinator, and the partitions that the lane writes.
 *
 * Markers are not stored. Each one sets the fate of the open records before it, which is what a
 * reader learns by judging a record by its next marker.
 */

#define LETTERS 2 /* partitions 0 and 1 are the target's */
#define STATE   3
#define OUTPUTS 3
#define ALL     15 /* the set of all four */

#define only(n)       (1 << (n))
#define below(n)      (only(n) - 1)
#define has(set, n)   (((set) & only(n)) != 0)
#define drop(set, n)  set = set & ~only(n)
#define put(set, n)   set = set | only(n)
#define lowest(set)   (has(set, 0) -> 0 : (has(set, 1) -> 1 : (has(set, 2) -> 2 : 3)))

/* Compacted was committed, and Erased was aborted, before the log cleaner removed it. */
mtype = { Open, Committed, Aborted, Compacted, Erased };

typedef Log {
	byte length;
	byte record[RECORDS * WORKERS];
	mtype fate[RECORDS * WORKERS]
};

typedef Checkpoint {
	byte epoch; /* 0 if closed */
	byte position;
	byte copies;
	byte letters;
	byte repeats;
	byte mark[OUTPUTS]
};

Log output[OUTPUTS];
Checkpoint committed; /* the last committed one in the state */
Checkpoint written;   /* the last one that no marker follows */

byte coordinatorEpoch;
byte transaction;       /* the partitions that the coordinator has in the open transaction */
byte partitionEpoch[4]; /* learnt only from a marker or a batch */
byte undecided;         /* the partitions with records that no marker follows */

byte epoch[WORKERS];
byte awaited[WORKERS]; /* where no commit marker of the worker's follows what it last did */

byte lostMarkers;

/* Scratch, which never outlives a d_step. */
hidden byte i, j;

inline copyCheckpoint(to, from) {
	to.epoch = from.epoch;
	to.position = from.position;
	to.copies = from.copies;
	to.letters = from.letters;
	to.repeats = from.repeats;
	for (i : 0 .. OUTPUTS - 1) {
		to.mark[i] = from.mark[i]
	}
}

hidden Checkpoint blank;

/* A broker that verifies asks the coordinator only about the batch that opens a transaction. */
#define verified(p, e) (has(undecided, p) || (e == coordinatorEpoch && has(transaction, p)))
#define accepts(p, e)  (e >= partitionEpoch[p] && (!VERIFICATION || verified(p, e)))

inline append(p, r) {
	output[p].record[output[p].length] = r;
	output[p].fate[output[p].length] = Open;
	output[p].length++
}

inline writeMarker(p, verdict) {
	partitionEpoch[p] = coordinatorEpoch + (EPOCH_PER_TRANSACTION && verdict == Committed);
	if
	:: p == STATE ->
		if
		:: verdict == Committed && has(undecided, STATE) -> copyCheckpoint(committed, written)
		:: else
		fi;
		copyCheckpoint(written, blank)
	:: else ->
		for (i : 0 .. output[p].length - 1) {
			if
			:: output[p].fate[i] == Open -> output[p].fate[i] = verdict
			:: else
			fi
		}
	fi;
	drop(undecided, p);
	for (i : 0 .. WORKERS - 1) {
		if
		:: verdict == Committed && (epoch[i] == coordinatorEpoch || NO_OWN_MARKER) -> drop(awaited[i], p)
		:: else
		fi
	}
}

/* The coordinator completes a transaction even if a marker is lost (KAFKA-20734). */
inline endTransaction(verdict) {
	do
	:: transaction == 0 -> break
	:: d_step {
		transaction != 0;
		j = lowest(transaction);
		writeMarker(j, verdict);
		drop(transaction, j)
	}
	:: d_step {
		transaction != 0 && lostMarkers < LOST_MARKERS;
		lostMarkers++;
		drop(transaction, lowest(transaction))
	}
	od;
	coordinatorEpoch = coordinatorEpoch + (EPOCH_PER_TRANSACTION && verdict == Committed);
	d_step { checkProperties() }
}

/* The coordinator's own aborts raise the epoch first, so their markers fence. */
inline abortTransaction() {
	coordinatorEpoch++;
	endTransaction(Aborted)
}
