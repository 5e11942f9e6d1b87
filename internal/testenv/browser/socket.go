package browser

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
)

// A socket is as much of a WebSocket client (RFC 6455) as a browser on
// loopback needs. A library for it would reach users' module graphs.
type socket struct {
	net.Conn
	in *bufio.Reader
}

// The parts of a frame's first two bytes.
const (
	finalBit, opcodeBits = 0x80, 0x0f
	opText, opClose      = 1, 8
	maskBit              = 0x80
	length16, length64   = 126, 127
)

func dial(url string) (*socket, error) {
	request, err := http.NewRequest("GET", "http"+strings.TrimPrefix(url, "ws"), nil)
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{
		"Connection": {"Upgrade"}, "Upgrade": {"websocket"},
		"Sec-WebSocket-Version": {"13"}, "Sec-WebSocket-Key": {"AAAAAAAAAAAAAAAAAAAAAA=="},
	}
	conn, err := net.Dial("tcp", request.URL.Host)
	if err != nil {
		return nil, err
	}
	s := &socket{conn, bufio.NewReader(conn)}
	var response *http.Response
	if err = request.Write(conn); err == nil {
		response, err = http.ReadResponse(s.in, request)
	}
	if err == nil && response.StatusCode != http.StatusSwitchingProtocols {
		err = fmt.Errorf("%s answered %s", url, response.Status)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return s, nil
}

func (s *socket) send(text []byte) error {
	frame := []byte{finalBit | opText}
	switch n := len(text); {
	case n < length16:
		frame = append(frame, maskBit|byte(n))
	case n < 1<<16:
		frame = binary.BigEndian.AppendUint16(append(frame, maskBit|length16), uint16(n))
	default:
		frame = binary.BigEndian.AppendUint64(append(frame, maskBit|length64), uint64(n))
	}
	const mask = 1 // Firefox takes a mask of 0 for none
	frame = append(frame, mask, mask, mask, mask)
	for _, c := range text {
		frame = append(frame, c^mask)
	}
	_, err := s.Write(frame)
	return err
}

func (s *socket) receive() (text []byte, err error) {
	read := func(n uint64) []byte {
		b := make([]byte, n)
		if err == nil {
			_, err = io.ReadFull(s.in, b)
		}
		return b
	}
	for err == nil {
		head := read(2)
		n := uint64(head[1])
		switch n {
		case length16:
			n = uint64(binary.BigEndian.Uint16(read(2)))
		case length64:
			n = binary.BigEndian.Uint64(read(8))
		}
		switch body, opcode := read(n), head[0]&opcodeBits; {
		case opcode == opClose:
			return nil, io.EOF
		case opcode < opClose:
			if text = append(text, body...); head[0]&finalBit != 0 {
				return text, err
			}
		}
	}
	return nil, err
}
