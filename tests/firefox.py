"""Starts a stock Firefox for Playwright, and relays their WebDriver BiDi messages.

Playwright sets a colour scheme on every page with a command that Firefox ESR lacks, and gives up
when that fails. No test needs it, so the relay answers it.

Usage: python firefox.py FIREFOX ARGUMENT...
"""

import asyncio
import json
import sys

from websockets.asyncio.client import connect
from websockets.asyncio.server import serve

READY = "WebDriver BiDi listening on "
LACKING = "emulation.setMediaFeaturesOverride"


async def main(command):
    firefox = await asyncio.create_subprocess_exec(*command, stderr=asyncio.subprocess.PIPE)
    address = await anext(lines async for lines in firefox.stderr if READY.encode() in lines)
    address = address.decode().partition(READY)[2].strip()

    async def relay(driver):
        async with connect(f"{address}/session", max_size=None, proxy=None) as browser:

            async def answers():
                async for message in browser:
                    await driver.send(message)

            answering = asyncio.create_task(answers())
            async for message in driver:
                if (asked := json.loads(message))["method"] == LACKING:
                    await driver.send(
                        json.dumps({"type": "success", "id": asked["id"], "result": {}})
                    )
                else:
                    await browser.send(message)
            answering.cancel()

    async with serve(relay, "127.0.0.1", 0, max_size=None) as server:
        print(f"{READY}ws://127.0.0.1:{server.sockets[0].getsockname()[1]}", file=sys.stderr)
        await firefox.communicate()


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1:]))
