import * as nvfatbin from "@cuda-node/bindings-13/nvfatbin";
import * as nvjitlink from "@cuda-node/bindings-13/nvjitlink";
import * as nvrtc from "@cuda-node/bindings-13/nvrtc";
import * as nvvm from "@cuda-node/bindings-13/nvvm";
import * as utils from "@cuda-node/bindings-13/utils";
import { testCompilers } from "./compiler-suite.ts";

testCompilers(13, { nvrtc, nvjitlink, nvvm, nvfatbin, utils });
