// Package amqpclient is amqp091-go's channel, as resilgen init wraps it.
//
//	channel.go: resilgen init github.com/rabbitmq/amqp091-go.Channel --methods Ack,Cancel,Close,ConsumeWithContext,Get,PublishWithContext,QueueDeclare,QueueDeclarePassive,TxCommit
package amqpclient
