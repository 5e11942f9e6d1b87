// Paramsync trains a model and exchanges its gradients with a parameter server.
package main

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"log"
	"net"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
)

const steps, syncEvery, size = 112, 4, 1024

func parameterServer(ln net.Listener) {
	conn, err := ln.Accept()
	if err != nil {
		log.Fatal(err)
	}
	defer conn.Close()
	var header [4]byte
	weights, gradient := make([]byte, size), make([]byte, size)
	for {
		if _, err := io.ReadFull(conn, header[:]); err != nil {
			return
		}
		if _, err := io.ReadFull(conn, gradient[:binary.BigEndian.Uint32(header[:])]); err != nil {
			return
		}
		for i, g := range gradient {
			weights[i] += g
		}
		if _, err := conn.Write(weights); err != nil {
			return
		}
	}
}

func connect(addr net.Addr) *net.TCPConn {
	conn, err := net.DialTCP("tcp", nil, addr.(*net.TCPAddr))
	if err != nil {
		log.Fatal(err)
	}
	conn.SetKeepAlive(true)
	conn.SetNoDelay(false)
	return conn
}

func exchange(conn net.Conn, gradient, weights []byte) error {
	if err := binary.Write(conn, binary.BigEndian, uint32(len(gradient))); err != nil {
		return err
	}
	if _, err := conn.Write(gradient); err != nil {
		return err
	}
	_, err := io.ReadFull(conn, weights)
	return err
}

func main() {
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	defer ln.Close()
	go parameterServer(ln)
	conn := connect(ln.Addr())
	defer conn.Close()
	weights, gradient := make([]byte, size), make([]byte, size)
	for step := 1; step <= steps; step++ {
		device.Kernel(2500 * time.Microsecond)
		for i := range gradient {
			gradient[i] += weights[i]>>3 + byte(i*step)
		}
		if step%syncEvery == 0 {
			if err := exchange(conn, gradient, weights); err != nil {
				log.Fatal(err)
			}
		}
	}
	fmt.Println("checksum", crc32.ChecksumIEEE(weights))
}
