package avro

import (
	"encoding/binary"

	"github.com/migrate/migrate/transform/format/codec"
)

// Serialized implements codec.Serializer. Where the whole schema is `bytes`, with a logical
// type or without, Confluent's serializers write the bytes alone, with no length before them.
func (r *root) Serialized() codec.Root {
	if StorageOf(r.typ).Type != "bytes" || r.wire[0].tags != 0 {
		return r
	}
	return bareBytes{r}
}

type bareBytes struct{ *root }

// Read puts the length in, since a span has one wherever it is decoded or copied to.
func (b bareBytes) Read(tree *codec.Tree) (codec.Ref, error) {
	var room [binary.MaxVarintLen64]byte
	size := len(tree.Buf)
	length := binary.AppendVarint(room[:0], int64(size))
	tree.Buf = append(tree.Buf, length...)
	copy(tree.Buf[len(length):], tree.Buf[:size])
	copy(tree.Buf, length)
	return b.root.Read(tree)
}

func (b bareBytes) Write(dst []byte, tree *codec.Tree, ref codec.Ref) ([]byte, error) {
	out, err := b.root.Write(dst, tree, ref)
	if err != nil {
		return dst, err
	}
	_, n := binary.Varint(out[len(dst):])
	return append(out[:len(dst)], out[len(dst)+n:]...), nil
}
