apiVersion: v2
name: shop
description: A small shop, with the slips that charts really have
version: 1.0.0
