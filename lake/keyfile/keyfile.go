// Package keyfile keeps records in a scratch file, and finds them by a hash in two reads.
//
// The records come first, each after its length. Then comes an entry for each, sorted: the top of its hash
// and its offset. Memory holds only the first entry of each page.
package keyfile

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
)

const (
	offsetBits = 36
	offsetMask = 1<<offsetBits - 1
	// EntryBytes is what each record adds to the file, and to memory while the file is being written.
	EntryBytes  = 8
	pageEntries = 128
	lengthBytes = 4
	// usualRecord is how much is read before a record's length is known.
	usualRecord = 256
)

// ErrTooLarge says that the file has passed its limit.
var ErrTooLarge = errors.New("the key file is too large")

// Writer fills a file.
type Writer struct {
	file        *os.File
	buffer      *bufio.Writer
	size, limit int64
	entries     []uint64
}

// Create starts a file of at most limit bytes in dir. It has no name, so it goes when it is closed.
func Create(dir string, limit int64) (*Writer, error) {
	file, err := os.CreateTemp(dir, "keys")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Writer{file: file, buffer: bufio.NewWriterSize(file, 64<<10), limit: min(limit, offsetMask)}, nil
}

// Add appends a record.
func (w *Writer) Add(hash uint64, record []byte) error {
	w.entries = append(w.entries, hash&^offsetMask|uint64(w.size))
	if w.size += int64(lengthBytes + len(record)); w.size+int64(len(w.entries))*EntryBytes > w.limit {
		return ErrTooLarge
	}
	_, err := w.buffer.Write(append(binary.LittleEndian.AppendUint32(w.buffer.AvailableBuffer(), uint32(len(record))), record...))
	return err
}

// Abandon frees the file, unless Finish has handed it on.
func (w *Writer) Abandon() {
	if w.file != nil {
		_ = w.file.Close()
	}
}

// Finish returns the file for reading.
func (w *Writer) Finish() (*File, error) {
	slices.Sort(w.entries)
	f := &File{file: w.file, entriesAt: w.size, entries: len(w.entries)}
	for page := range slices.Chunk(w.entries, pageEntries) {
		f.firsts = append(f.firsts, page[0])
		if err := binary.Write(w.buffer, binary.LittleEndian, page); err != nil {
			return nil, err
		}
	}
	if err := w.buffer.Flush(); err != nil {
		return nil, err
	}
	w.file = nil
	return f, nil
}

// File is safe for concurrent use. Once it is closed, Find fails.
type File struct {
	file      *os.File
	entriesAt int64
	entries   int
	firsts    []uint64
}

// Bytes is the file's size.
func (f *File) Bytes() int64 { return f.entriesAt + int64(f.entries)*EntryBytes }

// Close frees the file.
func (f *File) Close() { _ = f.file.Close() }

// ErrTooMany says that more records have a hash than were asked for.
var ErrTooMany = errors.New("too many records have the hash")

// Find returns the records with a hash in the order in which they were added, and by chance a few others.
func (f *File) Find(hash uint64, most int) ([][]byte, error) {
	offsets, err := f.offsets(hash&^offsetMask, most)
	records := make([][]byte, len(offsets))
	for i := 0; i < len(records) && err == nil; i++ {
		records[i], err = f.record(offsets[i])
	}
	return records, err
}

func (f *File) offsets(top uint64, most int) (offsets []int64, err error) {
	var buffer [pageEntries * EntryBytes]byte
	after, _ := slices.BinarySearch(f.firsts, top)
	for page := max(after-1, 0); page < len(f.firsts) && f.firsts[page]&^offsetMask <= top; page++ {
		entries := buffer[:min(pageEntries, f.entries-page*pageEntries)*EntryBytes]
		if _, err := f.file.ReadAt(entries, f.entriesAt+int64(page*len(buffer))); err != nil {
			return nil, err
		}
		for ; len(entries) > 0; entries = entries[EntryBytes:] {
			if entry := binary.LittleEndian.Uint64(entries); entry&^offsetMask == top {
				offsets = append(offsets, int64(entry&offsetMask))
			}
		}
		if len(offsets) > most {
			return nil, ErrTooMany
		}
	}
	return offsets, nil
}

func (f *File) record(offset int64) ([]byte, error) {
	start := make([]byte, usualRecord)
	if _, err := f.file.ReadAt(start, offset); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	length := binary.LittleEndian.Uint32(start)
	if length <= usualRecord-lengthBytes {
		return start[lengthBytes:][:length], nil
	}
	record := make([]byte, length)
	_, err := f.file.ReadAt(record, offset+lengthBytes)
	return record, err
}
