// Package probesql puts a drill's faults between database/sql and its drivers, and so beneath any library that is built on it.
//
// It takes a driver, and gives one that asks package probe what should happen to each statement. No
// driver gets two layers, and DB.Driver keeps its type. The rules for package probe's imports hold
// here too.
package probesql

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"sync"
	_ "unsafe" // for the list of drivers
)

// Package sql promises to keep this variable as it is. No other way leads to the databases that a library opens by itself.
//
//go:linkname drivers database/sql.drivers
var drivers map[string]driver.Driver

var starting sync.Mutex

// Start puts a layer on each driver that is registered by now.
func Start() {
	starting.Lock()
	defer starting.Unlock()
	for _, name := range sql.Drivers() {
		if _, isLayered := drivers[name].(layer); !isLayered {
			drivers[name] = layer{drivers[name]}
		}
	}
}

// Layer returns a driver with the faults in it, for one that is registered later.
func Layer(next driver.Driver) driver.Driver {
	if _, isLayered := next.(layer); isLayered || next == nil {
		return next
	}
	return layer{next}
}

type layer struct{ driver.Driver }

// OpenConnector is what sql.Open calls. The connector gives out the driver itself, so DB.Driver keeps its type.
func (l layer) OpenConnector(name string) (driver.Connector, error) {
	own, ok := l.Driver.(driver.DriverContext)
	if !ok {
		return connector{byName{l.Driver, name}}, nil
	}
	next, err := own.OpenConnector(name)
	if err != nil {
		return nil, err
	}
	return connector{next}, nil
}

type byName struct {
	driver driver.Driver
	name   string
}

func (b byName) Connect(context.Context) (driver.Conn, error) { return b.driver.Open(b.name) }
func (b byName) Driver() driver.Driver                        { return b.driver }

// Connector returns a connector with the faults in it.
func Connector(next driver.Connector) driver.Connector { return connector{next} }

type connector struct{ driver.Connector }

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	next, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &conn{Conn: next}, nil
}

func (c connector) Close() error {
	if closer, ok := c.Connector.(interface{ Close() error }); ok {
		return closer.Close()
	}
	return nil
}

// Raw returns a function for Conn.Raw that is given the driver's own connection.
func Raw(use func(any) error) func(any) error {
	return func(raw any) error {
		if c, ok := raw.(*conn); ok {
			raw = c.Conn
		}
		return use(raw)
	}
}
