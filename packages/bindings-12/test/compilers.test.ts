import * as nvfatbin from "@cuda-node/bindings-12/nvfatbin";
import * as nvjitlink from "@cuda-node/bindings-12/nvjitlink";
import * as nvrtc from "@cuda-node/bindings-12/nvrtc";
import * as nvvm from "@cuda-node/bindings-12/nvvm";
import * as utils from "@cuda-node/bindings-12/utils";
import { testCompilers } from "../../bindings-13/test/compiler-suite.ts";

testCompilers(12, { nvrtc, nvjitlink, nvvm, nvfatbin, utils });
