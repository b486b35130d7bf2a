package protobuf

import (
	"encoding/binary"
	"math/bits"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/migrate/migrate/transform/format/codec"
)

// quickField is what quickFields knows of a tag.
type quickField struct {
	form  quickForm
	index uint16
}

type quickForm uint8

const (
	notQuick quickForm = iota
	quickVarint
	quickFixed32
	quickFixed64
	quickBytes
	quickText // which must be UTF-8
)

const highBits = 0x8080808080808080

// quickTable has the plain fields whose tag is one byte, by that byte.
func quickTable(fields []*field) (table [0x80]quickField) {
	forms := map[protowire.Type]quickForm{
		protowire.VarintType: quickVarint, protowire.Fixed32Type: quickFixed32, protowire.Fixed64Type: quickFixed64, protowire.BytesType: quickBytes,
	}
	for _, f := range fields {
		if !f.plain || len(f.tag) > 1 || f.index > 0xffff {
			continue
		}
		form := forms[f.wire]
		if f.value.checkUTF8 && form == quickBytes {
			form = quickText
		}
		table[f.tag[0]] = quickField{form, uint16(f.index)}
	}
	return table
}

// quickFields reads the items from pos on, for as long as they are plain fields of ordinary size whose text is
// ASCII, and returns where it stopped. It sets their nodes, unless nodes is nil. This is the hot loop of a scan.
// It calls nothing, which lets it stay in registers. It may look at bytes past the end of buf, within its capacity.
func quickFields(table *[0x80]quickField, nodes []codec.Node, buf []byte, pos int) int {
	room := buf[:cap(buf)]
	for pos+1 < len(buf) && buf[pos] < 0x80 {
		f, first := table[buf[pos]&0x7f], int(buf[pos+1])
		start, end := pos+1, pos+2
		switch {
		case f.form >= quickBytes:
			start, end = pos+2, pos+2+first
			if first >= 0x80 || end+8 > len(room) {
				return pos
			}
			if f.form == quickText && !isASCII(room, start, end) {
				return pos
			}
		case f.form == quickVarint:
			if first < 0x80 {
				break
			}
			if start+8 > len(room) {
				return pos
			}
			size := bits.TrailingZeros64(^binary.LittleEndian.Uint64(room[start:])&highBits)>>3 + 1
			if size > 8 {
				return pos
			}
			end = start + size
		case f.form == quickFixed64:
			end = start + 8
		case f.form == quickFixed32:
			end = start + 4
		default:
			return pos
		}
		if end > len(buf) {
			return pos
		}
		if int(f.index) < len(nodes) {
			n := &nodes[f.index]
			n.Start, n.End, n.State = uint32(start), uint32(end), codec.Encoded
		}
		pos = end
	}
	return pos
}

// isASCII is for room[start:end], after which there are eight more bytes.
func isASCII(room []byte, start, end int) bool {
	var seen uint64
	for ; start+8 <= end; start += 8 {
		seen |= binary.LittleEndian.Uint64(room[start:])
	}
	seen |= binary.LittleEndian.Uint64(room[start:]) & (1<<(uint(end-start)*8&63) - 1)
	return seen&highBits == 0
}
