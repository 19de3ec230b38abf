package boltstore

import (
	"bytes"
	"encoding/binary"
	"math"
	"os"

	"go.etcd.io/bbolt"
)

// The layout of a bbolt file, version 2, which is in the machine's byte order.
//
//	page     id (8), flags (2), count (2), overflow pages (4), then count elements
//	branch   element: offset of the key from the element (4), key length (4), child page (8)
//	leaf     element: flags (4), offset (4), key length (4), value length (4)
//	bucket   value: root page (8), sequence (8), then an inline leaf page if the root is 0
//	free     list: page ids (8 each); if count is 0xffff, the first is the real count
const (
	pageHeader   = 16
	elementSize  = 16
	bucketHeader = 16

	branchPage   = 0x01
	leafPage     = 0x02
	freeListPage = 0x10
	bucketFlag   = 0x01

	metaPages      = 2
	magic          = 0xed0cdaed
	magicOffset    = pageHeader // these offsets are within a meta page
	pageSizeOffset = pageHeader + 8
	freeListOffset = pageHeader + 32
	txOffset       = pageHeader + 48
	longFreeList   = 0xffff

	// The root page and the transaction id of a file that bbolt has just created.
	firstRootPage = 3
	firstTx       = 1
)

// isUnfinished reports whether bbolt began to create the file and stopped short, as on a full disk. Such a
// file lacks some of its first four pages, and still has transaction 0 in the first, which any commit replaces.
func isUnfinished(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var meta [txOffset + 8]byte
	_, readErr := file.ReadAt(meta[:], 0)
	info, err := file.Stat()
	return readErr == nil && err == nil && u32(meta[magicOffset:]) == magic && u64(meta[txOffset:]) == 0 &&
		uint64(info.Size()) < (firstRootPage+1)*u32(meta[pageSizeOffset:])
}

// pageChecker reads a file without bbolt, whose own checks cannot take its place, even with a recover. bbolt
// trusts its pages, and Tx.Check walks them on a goroutine of its own that cannot be stopped. There, a branch
// page that names itself as a child (see TestDamagedFiles) makes it loop until memory runs out.
type pageChecker struct {
	file     *os.File
	pageSize uint64
	used     []bool // by page id
}

// checkPages returns an error unless bbolt can safely read and change everything that tx sees.
func checkPages(tx *bbolt.Tx) error {
	file, err := os.Open(tx.DB().Path())
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.Size() < tx.Size() {
		return damaged("it is cut short, to %d of %d bytes", info.Size(), tx.Size())
	}
	pageSize := int64(tx.DB().Info().PageSize)
	c := &pageChecker{file, uint64(pageSize), make([]bool, tx.Size()/pageSize)}
	var freeList [8]byte
	if _, err := file.ReadAt(freeList[:], int64(tx.ID()%metaPages)*pageSize+freeListOffset); err != nil {
		return err
	}
	if _, _, err := c.checkTree(uint64(tx.Cursor().Bucket().Root())); err != nil {
		return err
	}
	return c.checkFreeList(u64(freeList[:]))
}

func u16(b []byte) uint64 { return uint64(binary.NativeEndian.Uint16(b)) }
func u32(b []byte) uint64 { return uint64(binary.NativeEndian.Uint32(b)) }
func u64(b []byte) uint64 { return binary.NativeEndian.Uint64(b) }

func badPage(id uint64) error { return damaged("page %d is invalid", id) }

// claim marks a page as used. Since that works only once, no walk can loop.
func (c *pageChecker) claim(id uint64) error {
	if id < metaPages || id >= uint64(len(c.used)) || c.used[id] {
		return damaged("page %d is out of range or used twice", id)
	}
	c.used[id] = true
	return nil
}

// read claims a page and its overflow pages, and returns their bytes.
func (c *pageChecker) read(id uint64) ([]byte, error) {
	if err := c.claim(id); err != nil {
		return nil, err
	}
	var header [pageHeader]byte
	if _, err := c.file.ReadAt(header[:], int64(id*c.pageSize)); err != nil {
		return nil, err
	}
	if u64(header[:]) != id {
		return nil, badPage(id)
	}
	overflow := u32(header[12:])
	for i := range overflow {
		if err := c.claim(id + 1 + i); err != nil {
			return nil, err
		}
	}
	page := make([]byte, (1+overflow)*c.pageSize)
	_, err := c.file.ReadAt(page, int64(id*c.pageSize))
	return page, err
}

// checkTree checks the pages from id down, and returns the first and last keys in them.
func (c *pageChecker) checkTree(id uint64) (first, last []byte, err error) {
	page, err := c.read(id)
	if err != nil {
		return nil, nil, err
	}
	return c.checkNode(id, page)
}

func (c *pageChecker) checkNode(id uint64, page []byte) (first, last []byte, err error) {
	kind, count := u16(page[8:]), u16(page[10:])
	if kind != leafPage && (kind != branchPage || count == 0) || pageHeader+count*elementSize > uint64(len(page)) {
		return nil, nil, badPage(id)
	}
	for i := range count {
		element := page[pageHeader+i*elementSize:]
		offset, keyLength, valueLength := u32(element), u32(element[4:]), uint64(0)
		if kind == leafPage {
			offset, keyLength, valueLength = u32(element[4:]), u32(element[8:]), u32(element[12:])
		}
		if offset+keyLength+valueLength > uint64(len(element)) {
			return nil, nil, badPage(id)
		}
		key, value := element[offset:][:keyLength], element[offset+keyLength:][:valueLength]
		if bytes.Compare(key, last) <= 0 {
			return nil, nil, badPage(id)
		}
		if last = key; i == 0 {
			first = key
		}
		if kind == branchPage {
			var childFirst []byte
			if childFirst, last, err = c.checkTree(u64(element[8:])); err == nil && !bytes.Equal(childFirst, key) {
				err = badPage(id)
			}
		} else if u32(element)&bucketFlag != 0 {
			err = c.checkBucket(id, value)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return first, last, nil
}

func (c *pageChecker) checkBucket(id uint64, value []byte) (err error) {
	switch {
	case len(value) >= bucketHeader && u64(value) != 0:
		_, _, err = c.checkTree(u64(value))
	case len(value) >= bucketHeader+pageHeader && u64(value[bucketHeader:]) == 0 && u16(value[bucketHeader+8:]) == leafPage:
		_, _, err = c.checkNode(id, value[bucketHeader:])
	default:
		err = badPage(id)
	}
	return err
}

// checkFreeList makes sure that no write will go to a page that is in use. A file need not have a free list.
func (c *pageChecker) checkFreeList(id uint64) error {
	if id == math.MaxUint64 {
		return nil
	}
	page, err := c.read(id)
	if err != nil {
		return err
	}
	count, ids := u16(page[10:]), page[pageHeader:]
	if count == longFreeList {
		count, ids = u64(ids), ids[8:]
	}
	if u16(page[8:]) != freeListPage || count > uint64(len(ids)/8) {
		return badPage(id)
	}
	for i := range count {
		if err := c.claim(u64(ids[8*i:])); err != nil {
			return err
		}
	}
	return nil
}
