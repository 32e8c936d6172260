package warcdex;

import java.io.IOException;
import org.apache.lucene.codecs.*;
import org.apache.lucene.index.*;
import org.apache.lucene.util.FixedBitSet;

/**
 * Writes the same files as the codec that it wraps. To write a term, Lucene looks up the norms of
 * its documents. In a field that only some documents have, as each language's is, that goes through
 * up to 4,096 entries on disk for every term. Here a field's norms are read once.
 */
final class NormsInMemory extends FilterCodec {
    /** Each takes a byte of the heap while its segment is written. */
    private static final int MOST_DOCUMENTS = 1 << 22;

    NormsInMemory(Codec usual) { super(usual.getName(), usual); }

    @Override
    public NormsFormat normsFormat() {
        NormsFormat usual = delegate.normsFormat();
        return new NormsFormat() {
            public NormsConsumer normsConsumer(SegmentWriteState state) throws IOException {
                return usual.normsConsumer(state);
            }

            public NormsProducer normsProducer(SegmentReadState state) throws IOException {
                NormsProducer stored = usual.normsProducer(state);
                int documents = state.segmentInfo.maxDoc();
                return documents > MOST_DOCUMENTS ? stored : new Stored(stored, documents);
            }
        };
    }

    /** As searches read them. */
    private static class Stored extends NormsProducer {
        final NormsProducer stored;
        final int documents;

        Stored(NormsProducer stored, int documents) {
            this.stored = stored;
            this.documents = documents;
        }

        public NumericDocValues getNorms(FieldInfo field) throws IOException {
            return stored.getNorms(field);
        }

        public void checkIntegrity() throws IOException { stored.checkIntegrity(); }

        public void close() throws IOException { stored.close(); }

        /** Flushes ask for it too. One thread uses it, for one field after another. */
        public NormsProducer getMergeInstance() {
            return new LastField(stored.getMergeInstance(), documents);
        }
    }

    private static final class LastField extends Stored {
        private FieldInfo field;
        private FixedBitSet present;
        /** Null if one does not fit, as the norms of Lucene's own similarities all do. */
        private byte[] norms;

        LastField(NormsProducer stored, int documents) { super(stored, documents); }

        @Override
        public NumericDocValues getNorms(FieldInfo wanted) throws IOException {
            if (wanted != field) {
                present = new FixedBitSet(documents);
                norms = read(stored.getNorms(wanted));
                field = wanted;
            }
            return norms == null ? stored.getNorms(wanted) : new Values(present, norms);
        }

        private byte[] read(NumericDocValues values) throws IOException {
            byte[] all = new byte[documents];
            while (values.nextDoc() != NumericDocValues.NO_MORE_DOCS) {
                long norm = values.longValue();
                if (norm != (byte) norm) return null;
                all[values.docID()] = (byte) norm;
                present.set(values.docID());
            }
            return all;
        }
    }

    private static final class Values extends NumericDocValues {
        private final FixedBitSet present;
        private final byte[] norms;
        private int document = -1;

        Values(FixedBitSet present, byte[] norms) {
            this.present = present;
            this.norms = norms;
        }

        public long longValue() { return norms[document]; }

        public boolean advanceExact(int target) { return present.get(document = target); }

        public int docID() { return document; }

        public int nextDoc() { return advance(document + 1); }

        public int advance(int target) {
            return document = target < norms.length ? present.nextSetBit(target) : NO_MORE_DOCS;
        }

        public long cost() { return present.cardinality(); }
    }
}
